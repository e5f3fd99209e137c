"""SQL migrations, and the inputs and results of the workflows."""

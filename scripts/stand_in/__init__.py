"""The stand-in model. Each `replies_*` module answers the prompts of one area."""

"""The parts of the readers of Word, PowerPoint and Excel files, which are zips of XML."""

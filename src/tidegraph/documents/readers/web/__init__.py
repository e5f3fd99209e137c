"""The parts of the HTML reader: styles, the text that they show, and inline XBRL."""

"""One reader for each format of ownership data. `formats` picks among them."""

"""Graph algorithms: arrays in, arrays out."""

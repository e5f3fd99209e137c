"""The steps that workflows run: each loads, calls the library and saves."""

"""The maths: arrays in, arrays out, no input or output."""

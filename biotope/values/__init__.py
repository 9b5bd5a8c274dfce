"""The types of values, and how numbers, booleans and dates are written as text."""

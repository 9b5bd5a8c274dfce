"""The local web application of `biotope serve`."""

"""One module for each command. Each imports the library inside its function, so that `--help` is quick."""

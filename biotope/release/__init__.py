"""What a graph must meet to be released: `schemas/expect.yaml`, its checks and its first draft."""

"""Read, write and check manifests, and turn record sets into SQL."""

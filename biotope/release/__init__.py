"""What makes a build a release: the expectations that it must meet, and its comparison with another."""

from datasets_on_disk import data, read_records  # noqa: F401 - fixtures

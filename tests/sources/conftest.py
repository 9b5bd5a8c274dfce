from datasets_on_disk import data, read_records  # noqa: F401 - fixtures
from web_servers import site, start_site  # noqa: F401 - fixtures

"""`biotope serve` in a thread of the test's process, on a free port of the loopback address."""

import http.client
import json
import threading
from contextlib import closing, contextmanager
from urllib.parse import urlencode

from biotope.server import app
from biotope.server.session import Resources, Sessions


class Client:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}/"

    def request(self, path, body=None, headers=(), **parameters):
        """The status, the headers and the text of an answer. A `body` is posted as JSON."""
        headers = {"Content-Type": "application/json", **dict(headers)}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            address = f"{path}?{urlencode(parameters, doseq=True)}"
            connection.request("POST" if body else "GET", address, body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()

    def ask(self, call, body=None, status=200, **parameters):
        got, _, text = self.request(f"/api/{call}", body, **parameters)
        assert got == status, text
        return text if call.endswith(".csv") and status == 200 else json.loads(text)

    def refusal(self, call, body=None, status=400, **parameters):
        return self.ask(call, body, status, **parameters)["findings"][0]["code"]


@contextmanager
def serving(build_dir, **resources):
    with app.listen(0) as listener:
        server = app.server(Sessions(build_dir, resources=Resources(**resources)))
        thread = threading.Thread(target=server.run, args=([listener],))
        client = Client(listener.getsockname()[1])
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()

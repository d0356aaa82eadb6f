"""Tiny recordings in the CTU-UHB layout, and a loopback server for them."""

import hashlib
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

SAMPLES_PER_MINUTE = 240


def write_study(directory, record_count=3):
    """Birth n has a steady rate of 120 + n for two minutes, and Apgar scores of 6 + n % 4 and 9."""
    directory.mkdir(parents=True)
    records = [str(1001 + birth) for birth in range(record_count)]
    for birth, record in enumerate(records):
        signals = np.zeros((2 * SAMPLES_PER_MINUTE, 2), "<i2")
        signals[:, 0] = 100 * (120 + birth)
        (directory / f"{record}.dat").write_bytes(signals.tobytes())
        (directory / f"{record}.hea").write_text(
            f"{record} 2 4 {len(signals)}\n"
            f"{record}.dat 16 100(0)/bpm 12 0 0 {signals[:, 0].sum(dtype=np.int16)} 0 FHR\n"
            f"{record}.dat 16 100/nd 12 0 0 0 0 UC\n\n#Apgar1   {6 + birth % 4}\n#Apgar5   9\n"
        )
    (directory / "RECORDS").write_text("\n".join(records) + "\n")
    checksum_lines = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()} {path.name}\n"
        for path in directory.iterdir()
    ]
    (directory / "SHA256SUMS.txt").write_text("".join(checksum_lines))
    return directory


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.clients.append(self.client_address)

    def do_GET(self):
        name = self.path.lstrip("/")
        self.server.requested_files.append(name)
        self.server.is_responsive.wait(10)
        fault = self.server.faults.get(name)
        if isinstance(fault, list):
            fault = fault.pop(0) if fault else None
        if fault is None:
            super().do_GET()
        elif isinstance(fault, int):
            self.send_error(fault)
        else:
            content_length, content = fault
            self.send_response(200)
            self.send_header("Content-Length", str(content_length))
            if content.startswith(b"<html>"):
                self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(content)
            self.close_connection = len(content) < content_length

    def log_message(self, *_arguments):
        pass


@contextmanager
def serve_directory(directory, ssl_context=None):
    """Serve `directory`. Requests block while the event `server.is_responsive` is clear.

    `server.faults` maps a file name to an HTTP status or to (Content-Length, body), or to a list
    of those for successive requests.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=directory)) as server:
        server.requested_files, server.faults, server.is_responsive = [], {}, threading.Event()
        server.clients, server.block_on_close = [], False
        if ssl_context:
            server.socket = ssl_context.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        server.address = f"http{'s' * bool(ssl_context)}://127.0.0.1:{server.server_port}/"
        server.is_responsive.set()
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.is_responsive.set()
            server.shutdown()
            thread.join()

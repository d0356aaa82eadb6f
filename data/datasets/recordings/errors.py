"""The ways in which a download fails."""

from dataclasses import dataclass

from descentlab.core.errors import DescentLabError


@dataclass(eq=False)
class DownloadError(DescentLabError):
    template = "download from {host} failed"
    host: str


class ServerUnreachableError(DownloadError):
    template = "connection to {host} failed"


class ConnectionDroppedError(DownloadError):
    template = "connection to {host} ended or timed out before the response was complete"


class CertificateError(DownloadError):
    template = "the certificate presented for {host} is not trusted by the system"


class ProxyError(DownloadError):
    template = "the configured proxy did not forward the request to {host}"


class CaptivePortalError(DownloadError):
    template = "a web page was returned in place of a file from {host}"


@dataclass(eq=False)
class HttpStatusError(DownloadError):
    template = "{host} returned HTTP status {status} for {file!r}"
    file: str
    status: int

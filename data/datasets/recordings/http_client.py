"""HTTP requests over reused connections, with retries and errors that name their cause."""

import ssl
import time
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import requests
import tenacity
import truststore
from requests.adapters import HTTPAdapter

from descentlab.core.progress import Progress
from descentlab.data.datasets.recordings import errors

_TIMEOUT_SECONDS = 20
_ATTEMPT_COUNT = 4
_FIRST_DELAY_SECONDS = 0.5  # Doubles with each attempt.
_POLL_SECONDS = 0.05
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


class _SystemTrustAdapter(HTTPAdapter):
    """Trusts the system's certificates, where a campus installs those of its proxy."""

    def __init__(self) -> None:
        super().__init__()
        self._context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**pool, "ssl_context": self._context}


class HttpClient(requests.Session):
    """Fetches the files below `base_url`, none of which may be a web page."""

    def __init__(self, base_url: str, progress: Progress) -> None:
        super().__init__()
        self._base_url, self._progress = base_url, progress
        self._host = urlsplit(base_url).hostname or base_url
        self.mount("https://", _SystemTrustAdapter())

    def fetch_file(self, name: str) -> bytes:
        # urllib3's own `Retry` neither covers a body that is cut off nor can be cancelled.
        retry = tenacity.Retrying(
            self._sleep,
            tenacity.stop_after_attempt(_ATTEMPT_COUNT),
            tenacity.wait_exponential(_FIRST_DELAY_SECONDS),
            tenacity.retry_if_exception(_is_transient),
            reraise=True,
        )
        return retry(self._request_file, name)

    def _request_file(self, name: str) -> bytes:
        self._progress.check_cancelled()
        try:
            response = self.get(self._base_url + name, timeout=_TIMEOUT_SECONDS)
        except requests.exceptions.ProxyError:
            raise errors.ProxyError(self._host) from None
        except requests.exceptions.SSLError as error:
            is_untrusted = ssl.SSLCertVerificationError.__name__ in str(error)  # Nested thrice.
            kind = errors.CertificateError if is_untrusted else errors.ConnectionDroppedError
            raise kind(self._host) from None
        except requests.exceptions.ChunkedEncodingError, requests.ReadTimeout:
            raise errors.ConnectionDroppedError(self._host) from None
        except requests.RequestException:
            raise errors.ServerUnreachableError(self._host) from None
        status = response.status_code
        is_page = response.ok and "html" in response.headers.get("Content-Type", "")
        if is_page or status == HTTPStatus.NETWORK_AUTHENTICATION_REQUIRED:
            raise errors.CaptivePortalError(self._host)
        if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            raise errors.ProxyError(self._host)
        if not response.ok:
            raise errors.HttpStatusError(self._host, name, status)
        return response.content

    def _sleep(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._progress.check_cancelled()
            time.sleep(min(seconds, _POLL_SECONDS))


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, errors.HttpStatusError):
        return error.status in _TRANSIENT_STATUSES
    return isinstance(error, errors.ServerUnreachableError | errors.ConnectionDroppedError)

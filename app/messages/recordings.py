"""Error messages for downloading and reading the CTU-UHB recordings."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.templates import Templates, register_templates
from descentlab.data import errors
from descentlab.data.datasets.recordings import errors as download_errors

_TEMPLATES: Templates = {
    errors.NoRecordingsError: lambda: _(
        "“{source}” holds no recordings. They are pairs of .hea and .dat files."
    ),
    errors.CorruptRecordingError: lambda: _(
        "“{file}” is missing or damaged, so no table was made. Get a fresh copy of the recordings."
    ),
    errors.ChecksumError: lambda: _(
        "“{file}” arrived damaged: it does not match the checksums. "
        "Try again; the sound files are kept."
    ),
    download_errors.ConnectionDroppedError: lambda: _(
        "The connection to {host} keeps breaking off. Try again; the files that arrived are kept."
    ),
    download_errors.CertificateError: lambda: _(
        "This computer does not trust the certificate that was shown for {host}. If this network "
        "has a sign-in page, sign in with a browser. Otherwise check the computer's date, or ask "
        "the network's administrator for its proxy's certificate."
    ),
    download_errors.ProxyError: lambda: _(
        "The proxy did not pass the request on to {host}. Check the proxy's address and password "
        "in this computer's settings."
    ),
    download_errors.CaptivePortalError: lambda: _(
        "A web page arrived in place of a file from {host}. This network probably needs you to "
        "sign in: do so with a browser, then try again."
    ),
    download_errors.DownloadError: lambda: _(
        "The connection to {host} failed. Check that you are online and try again; "
        "the files that arrived are kept."
    ),
    download_errors.HttpStatusError: lambda: _(
        "{host} answered with error {status} for “{file}”. "
        "Try again later; the files that arrived are kept."
    ),
}
register_templates(_TEMPLATES, {})

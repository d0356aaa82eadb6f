"""The context of every API call: Python's own exceptions, and no lasting change to the process."""

import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from threadpoolctl import threadpool_limits

from descentlab.app.cli.parser import UsageError
from descentlab.app.library.keywords import Options, format_value
from descentlab.app.messages import i18n
from descentlab.core.errors import DescentLabError, check_choice
from descentlab.core.progress import Progress


@contextmanager
def enter_call(options: Options, language: str = "en") -> Iterator[None]:
    """Use `language`, and raise invalid input as a `ValueError` that cites `options`."""
    previous_language = i18n.get_language()
    try:
        check_choice("language", language, i18n.LANGUAGES)
        i18n.set_language(language)
        with warnings.catch_warnings():  # The estimators add filters.
            yield
    except (DescentLabError, UsageError) as error:
        raise ValueError(_describe_error(error, options)) from None
    finally:
        i18n.set_language(previous_language)


def limit_threads() -> AbstractContextManager[object]:
    """Use one BLAS thread, as the command does. The count affects a sum's last digits."""
    limiter: AbstractContextManager[object] = threadpool_limits(1)
    return limiter


def hide_progress(_label: str) -> AbstractContextManager[Progress]:
    return nullcontext(Progress())


def _describe_error(error: Exception, options: Options) -> str:
    """Write options as keywords, and append those of `options` that the message concerns."""
    message = re.sub(r"--([a-z][\w-]*)", lambda match: match[1].replace("-", "_"), str(error))
    message = message.replace("FILE", "table X")

    def is_cited(key: str, value: object) -> bool:
        items = value if isinstance(value, list | tuple) else [value]
        texts = [repr(item) for item in items if isinstance(item, str)]
        has_key = re.search(rf"\b{key.replace('_', '[-_]')}\b", message)
        return bool(has_key) or any(text in message for text in texts)

    given = {key: value for key, value in options.items() if value is not None}
    cited = {key: value for key, value in given.items() if is_cited(key, value)}
    arguments = ", ".join(f"{key}={format_value(value)}" for key, value in (cited or given).items())
    return f"{message} [{arguments}]" if arguments else message

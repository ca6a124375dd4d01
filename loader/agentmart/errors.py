"""Errors as users see them."""

import errno
import os
import re

ABOUT_A_VALUE = "(?:Conversion|Invalid Input|Out of Range|INTERNAL) Error"


class AgentmartError(Exception):
    """A failure whose message names its cause and, where there is one, the fix."""


def explain(error: BaseException) -> str:
    """The message for an error, in plain words where the cause is a common one."""
    text = str(error) or type(error).__name__
    if isinstance(error, AgentmartError):
        return text
    if any(os.strerror(code) in text for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
        return f"the disk is full. Free some space ({text})"
    if "Out of Memory" in text:
        return f"the memory limit is too low. Raise AGENTMART_MEMORY_LIMIT ({text.splitlines()[0]})"
    return text


def unquoted(message: str, log: str) -> str:
    """For a message that other users can read. DuckDB quotes the value that it fails on, which may be a prompt."""
    return re.sub(rf"(?s)({ABOUT_A_VALUE}).*", rf"\1. See {log}", message)

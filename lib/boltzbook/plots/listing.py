"""The library's source, shown beside the equation that it implements."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any


def source(*functions: Callable[..., Any]) -> Any:
    """The functions' source, highlighted: end a notebook's cell with this."""
    from IPython.display import Markdown

    code = "\n\n".join(textwrap.dedent(inspect.getsource(f)) for f in functions)
    return Markdown(f"```python\n{code}```")

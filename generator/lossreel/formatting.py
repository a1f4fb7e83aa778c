"""Numbers and options as text, shared by figures, prose and the terminal."""

import math
import shlex
from collections.abc import Mapping
from pathlib import PurePath
lazy import json

_DEFAULT_LR_NUMERATOR = 0.64  # the default rates of gd and momentum are this over an integer
_MAX_PERCENT_DECIMALS = 2  # 99.99% is as wide as 100.0%, which sets the width of a figure's counter


def format_percent(fraction: float, decimals: int = 1) -> str:
    """A fraction strictly between 0 and 1 gets more `decimals` where it would round to 0% or 100%."""
    while 0 < fraction < 1 and round(100 * fraction, decimals) in (0, 100) and decimals < _MAX_PERCENT_DECIMALS:
        decimals += 1
    resolution = 10.0**-decimals
    value = min(max(100 * fraction, resolution), 100 - resolution) if 0 < fraction < 1 else 100 * fraction
    return f"{value:.{decimals}f}%"


def format_significant(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return "∞"
    if value and not 1e-4 <= abs(value) < 1e7:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{mantissa}e{int(exponent)}"
    decimals = digits - 1 - int(f"{value:.{digits - 1}e}".split("e")[1]) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


def format_file_size(count: int) -> str:
    return f"{count / 1e6:.3g} MB" if count >= 999_500 else f"{count / 1e3:.3g} kB"


def format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def format_learning_rate(rate: float) -> str:
    """A default rate with over 6 significant digits is written as an exactly equal fraction, as in `0.64/240`."""
    if float(f"{rate:.6g}") != rate and 1e-9 < rate < _DEFAULT_LR_NUMERATOR:
        divisor = round(_DEFAULT_LR_NUMERATOR / rate)
        if _DEFAULT_LR_NUMERATOR / divisor == rate:
            return f"{_DEFAULT_LR_NUMERATOR}/{divisor}"
    return repr(rate).removesuffix(".0")


def format_option_value(name: str, value: object) -> str:
    """A value as it is typed on the command line."""
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, tuple | list):
        return ("x" if name == "size" else ",").join(map(str, value)) or ("0" if name == "hidden" else "none")
    if name == "lr" and isinstance(value, float):
        return format_learning_rate(value)
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def format_options(options: Mapping[str, object]) -> str:
    """Options as they are typed in a shell."""
    arguments = []
    for name, value in options.items():
        if name == "vary" and isinstance(value, Mapping):
            for varied_name, values in value.items():
                items = [format_option_value(varied_name, item) for item in values]
                text = ",".join(f"[{item}]" if "," in item else item for item in items)
                arguments += [format_flag(name), f"{varied_name.replace('_', '-')}={text}"]
            continue
        flag, text = format_flag(name), format_option_value(name, value)
        arguments += [flag] if value is True else [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shlex.join(arguments)


def format_variant_label(overrides: Mapping[str, object]) -> str:
    """A variant's name in figures and tables, as in `lr = 0.01`. A data file is named without its directory."""
    texts = {name: format_option_value(name, value) for name, value in overrides.items()}
    if "data" in texts:
        texts["data"] = PurePath(texts["data"]).name
    # In a grid, a value that identifies its option omits the name, so that the label fits a panel.
    unnamed_options = {"optimizer", "activation", "data"} if len(texts) > 1 else set()
    return ", ".join(text if name in unnamed_options else f"{name} = {text}" for name, text in texts.items())

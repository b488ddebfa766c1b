"""`perfrepro export`."""

from argparse import Namespace

from perfrepro.cli.arguments.sandbox import sandbox_from
from perfrepro.cli.output import end_progress, print_json, printable, say
from perfrepro.errors import InputError
from perfrepro.files import write_whole
from perfrepro.model.secrets import HIDDEN
from perfrepro.steps import export as exporting

_FORMS = {"script": "script", "pytest": "sound test", "asv": "benchmark"}


def export(arguments: Namespace) -> int:
    file, form = arguments.file, arguments.form
    origin = exporting.origin_of(arguments.folder)
    if file.exists() or file.is_symlink():
        raise InputError(f"{file}: already exists; remove it, or name another")
    try:
        made = exporting.export(origin, form, sandbox_from(arguments), say)
    except InputError as error:
        other = "; `--as asv` can track it instead" if form == "pytest" else ""
        raise InputError(
            f"no {_FORMS[form]} was written: {str(error).rstrip('.')}{other}"
        ) from None
    write_whole(file, made.code)
    if origin.subject.hides_secrets:
        say(f'What looked like a secret stands as "{HIDDEN}" in it.')
    end_progress()
    if arguments.json:
        test = made.test and {name: getattr(made.test, name) for name in ("limit", "bad", "good")}
        print_json({"file": str(file), "as": form, "test": test})
    else:
        print(printable(f"Wrote {file}. {made.seen}".strip()))
    return 0

"""`perfrepro read`."""

import json
from argparse import Namespace
from pathlib import Path

from perfrepro.cli.output import end_progress, print_json, printable, say
from perfrepro.errors import InputError
from perfrepro.reading import github
from perfrepro.reading.chat import take_server
from perfrepro.reading.issue import parse_issue, read_issue
from perfrepro.reading.readers import prompt
from perfrepro.reading.schema import json_schema
from perfrepro.reading.text import as_text
from perfrepro.steps.read import Readers


def readers_from(arguments: Namespace) -> Readers:
    return Readers(vars(arguments).get("reading"), arguments.model, take_server())


def read(arguments: Namespace) -> int:
    tokens, readers, source = github.take_tokens(), readers_from(arguments), arguments.issue
    if arguments.schema:
        print(json.dumps(json_schema(), indent=1))
        return 0
    if source is None:
        raise InputError("name an issue, as a file or an address")
    if github.is_address(source) and not Path(source).exists():
        issue = parse_issue(github.fetch(source, tokens, say), Path("issue.json"))
    elif not (issue := read_issue(Path(source))).text.strip():
        raise InputError(f"{source}: is empty")
    reading = None if arguments.prompt else readers.read(issue, say)
    if arguments.json:
        print_json(
            reading.model_dump(exclude_defaults=True) if reading else {"prompt": prompt(issue)}
        )
    else:
        end_progress()
        print(printable(as_text(reading) if reading else prompt(issue)), end="")
    return 0

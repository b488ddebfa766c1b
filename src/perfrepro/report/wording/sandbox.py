"""What code from an issue may do."""

from perfrepro.model.conditions import Sandbox


def rights(sandbox: Sandbox) -> str:
    """To follow "will run"."""
    if sandbox.off:
        return "with your rights, in no sandbox"
    files = f"of your files only {', '.join(sandbox.allow_read)}"
    return (
        f"in a {'partial ' if sandbox.allow_partial else ''}sandbox, with "
        f"{files if sandbox.allow_read else 'none of your files'} and "
        f"{'the' if sandbox.allow_network else 'no'} network"
    )

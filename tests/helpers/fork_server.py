"""A Python that has imported the `ecliptic` command, and forks a copy of itself for each program asked of it.

`forking.py` starts it, and sends it one line of JSON for each request. It answers each with one line.
"""

import gc
import json
import os
import signal
import sys
import types


def warm_up():
    """Import the command and the slower libraries. The engine's lazy imports stay lazy, and so get tested."""
    import engine.tools.cli.main  # isort: skip

    import moderngl  # noqa: F401
    import PIL.Image  # noqa: F401
    import pygame  # noqa: F401
    import rich.progress  # noqa: F401
    import typer.main

    typer.main.get_command(engine.tools.cli.main.commands)  # this imports the rest of typer
    gc.freeze()  # or each child's collector would touch, and so copy, every page


def exit_status(pid):
    """None while the child is running. It is negative if a signal ended it."""
    ended, status = os.waitpid(pid, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else None


def serve():
    """Answer requests until the input ends. It returns only in a child, with that child's request."""
    with open(os.dup(0)) as requests, open(os.dup(1), "w") as answers:
        for line in requests:
            request = json.loads(line)
            if "status_of" in request:
                answer = exit_status(request["status_of"])
            else:
                answer = os.fork()
                if answer == 0:
                    return request
            print(json.dumps(answer), file=answers, flush=True)
    os._exit(0)


def redirect(descriptor, path, mode):
    with open(path, mode) as file:
        os.dup2(file.fileno(), descriptor)


def become(request):
    """Take on the folder, variables and streams of a new process, and run its file as `python FILE` would."""
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["variables"])
    redirect(0, os.devnull, "rb")
    redirect(1, request["stdout"], "wb")
    redirect(2, request["stderr"], "wb")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` makes its jobs ignore Ctrl-C

    sys.argv = request["arguments"]
    path = os.path.abspath(sys.argv[0])
    python_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:1] = [os.path.dirname(path), *(os.path.abspath(each) for each in python_path if each)]

    main = types.ModuleType("__main__")
    sys.modules["__main__"] = main
    main.__file__ = path
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec")
    exec(code, vars(main))


if __name__ == "__main__":
    warm_up()
    become(serve())

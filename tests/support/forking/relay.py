"""Stands in for `ideamine` where another program starts it, and has the fork server do the work.

    python -I -S relay.py SOCKET ARGUMENTS...

It lives as long as that command and exits as it does. If it is killed, so is the command.
"""

import json
import os
import signal
import socket
import sys


def request_fork(address, arguments, env, cwd, streams):
    """A connection that gives two numbers: at once the pid, and at the end the exit status."""
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    socket.send_fds(connection, [b"!"], streams)
    connection.sendall(
        json.dumps({"arguments": arguments, "env": env, "cwd": cwd}).encode() + b"\n"
    )
    return connection


def read_number(connection):
    if not (data := connection.recv(4, socket.MSG_WAITALL)):
        raise ConnectionError("The fork server has ended.")
    return int.from_bytes(data, signed=True)


def relay(address, arguments):
    connection = request_fork(address, arguments, dict(os.environ), os.getcwd(), [0, 1, 2])
    pid = read_number(connection)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: os.kill(pid, number))
    os._exit(read_number(connection))


if __name__ == "__main__":
    relay(sys.argv[1], sys.argv[2:])

# SPDX-License-Identifier: BSD-3-Clause
"""One end of a TCP transfer: listen ADDRESS PORT, or send ADDRESS PORT BYTES. Prints a digest."""

import hashlib
import os
import socket
import sys


def listen(address):
    family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
    with socket.create_server(address, family=family) as server:
        print("listening", flush=True)
        with server.accept()[0] as connection:
            return connection.makefile("rb").read()


def send(address, length):
    data = os.urandom(length)
    with socket.create_connection(address) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)
    return data


if __name__ == "__main__":
    role, host, port, *size = sys.argv[1:]
    moved = listen((host, int(port))) if role == "listen" else send((host, int(port)), int(*size))
    print(len(moved), "bytes", hashlib.sha256(moved).hexdigest())

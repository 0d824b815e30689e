# SPDX-License-Identifier: BSD-3-Clause
"""One end of a cable in a guest: "send INTERFACE HEX..." or "listen INTERFACE COUNT ENDING".

The listener prints the mark and the bytes of that many frames with that ending.
"""

import socket
import sys

ETH_P_ALL, SO_RCVMARK = 3, 75


def main(role, interface, *arguments):
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as end:
        end.setsockopt(socket.SOL_SOCKET, SO_RCVMARK, 1)
        end.bind((interface, ETH_P_ALL))
        if role == "send":
            for frame in arguments:
                end.send(bytes.fromhex(frame))
            return
        print("listening", flush=True)
        left, ending = int(arguments[0]), arguments[1].encode()
        end.settimeout(60)
        while left > 0:
            frame, ((_, _, mark),), _, address = end.recvmsg(2048, 64)
            if frame.endswith(ending) and address[2] != socket.PACKET_OUTGOING:
                print(int.from_bytes(mark, sys.byteorder), frame.hex())
                left -= 1


if __name__ == "__main__":
    main(*sys.argv[1:])

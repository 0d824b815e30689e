# SPDX-License-Identifier: BSD-3-Clause
"""Prints what the named interfaces answer to the ioctls for modules and FEC.

Drivers use these ioctls, while the ethtool program prefers netlink.
"""

import array
import errno
import fcntl
import socket
import struct
import sys

SIOCETHTOOL = 0x8946
GMODULEINFO, GMODULEEEPROM, GFECPARAM, SFECPARAM = 0x42, 0x43, 0x50, 0x51
NONE, AUTO, OFF, RS, BASER, LLRS = (1 << bit for bit in range(6))


def ask(name, *words, room=0, keep=slice(0)):
    data = array.array("B", struct.pack(f"{len(words)}I", *words) + bytes(room))
    request = struct.pack("16sP16x", name.encode(), data.buffer_info()[0])
    try:
        with socket.socket() as handle:
            fcntl.ioctl(handle, SIOCETHTOOL, request)
    except OSError as error:
        return errno.errorcode[error.errno]
    return data.tobytes()[keep].hex()


def main():
    for name in sys.argv[1:]:
        print(name, "module", ask(name, GMODULEINFO, room=40, keep=slice(4, 12)))
        for offset, length in (0, 512), (100, 300), (500, 140), (640, 1), (0, 0):
            print(name, "bytes", offset,
                  ask(name, GMODULEEEPROM, 0, offset, length, room=length, keep=slice(16, None)))
        for code in OFF, RS, BASER, LLRS, RS | BASER, NONE, AUTO:
            print(name, "FEC", code, ask(name, SFECPARAM, 0, code, 0),
                  ask(name, GFECPARAM, room=12, keep=slice(8, 12)))


if __name__ == "__main__":
    main()

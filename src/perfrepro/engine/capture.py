"""Keeps the two ends of what a sample writes to a stream."""

import zlib

from perfrepro.model.outputs import Stream

HEAD_BYTES, TAIL_BYTES = 64_000, 192_000


class Capture:
    def __init__(self) -> None:
        self._head, self._tail = bytearray(), bytearray()
        self._size = self._checksum = 0
        self._arrivals: list[
            tuple[float, int]
        ] = []  # on the monotonic clock, with the head's length

    def add(self, chunk: bytes, now: float) -> None:
        self._size += len(chunk)
        self._checksum = zlib.crc32(chunk, self._checksum)
        if room := HEAD_BYTES - len(self._head):
            self._head += chunk[:room]
            self._arrivals.append((now, len(self._head)))
        self._tail += chunk[room:][-TAIL_BYTES:]
        del self._tail[:-TAIL_BYTES]

    def stream(self, halfway: float) -> Stream:
        early = max((length for time, length in self._arrivals if time < halfway), default=0)
        head, tail = self._head, self._tail
        if self._size == len(head) + len(tail):
            head, tail = head + tail, bytearray()
        else:  # a number that is cut in two would be another number
            head = head[: max(map(head.rfind, b" \n")) + 1]
            tail = tail.partition(b"\n" if b"\n" in tail[:-1] else b" ")[2]
        return Stream(
            head=head.decode(errors="replace"),
            tail=tail.decode(errors="replace"),
            left_out=self._size - len(head) - len(tail),
            checksum=self._checksum,
            early=len(head[:early].decode(errors="replace")),
        )

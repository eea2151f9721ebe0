"""A write exit: one record for each instalment of an invoice. The last takes the odd cents."""
import struct, sys
from decimal import Decimal, ROUND_DOWN

def instalments(record):
    invoice, count, amount = record.decode().split(",")
    count, amount = int(count), Decimal(amount)
    for number in range(1, count + 1):
        share = (amount / count).quantize(Decimal("0.01"), ROUND_DOWN)
        yield f"{invoice},{number},{share if number < count else amount - share * (count - 1)}".encode()

read, out = sys.stdin.buffer.read, sys.stdout.buffer
while calls := struct.unpack(">II", read(8))[0]:
    for _ in range(calls):
        view, number, data_size, event_size = struct.unpack(">IQII", read(20))
        data, event = read(data_size), read(event_size)
        records = list(instalments(data))
        out.write(struct.pack(">II", 0, len(records)))
        for record in records:
            out.write(struct.pack(">I", len(record)) + record)
    out.flush()

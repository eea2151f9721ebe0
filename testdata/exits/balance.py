"""A lookup exit that keeps state: the key is an account and an amount, and the record adds the account's balance so far."""
import collections, struct, sys

balances = collections.Counter()
read, out = sys.stdin.buffer.read, sys.stdout.buffer
while calls := struct.unpack(">II", read(8))[0]:
    for _ in range(calls):
        view, number, key_size, event_size = struct.unpack(">IQII", read(20))
        key, event = read(key_size), read(event_size)
        account, cents = key[:4], int(key[4:])
        balances[account] += cents
        record = key + b"%+012d" % balances[account]
        out.write(struct.pack(">III", 0, 1, len(record)) + record)
    out.flush()

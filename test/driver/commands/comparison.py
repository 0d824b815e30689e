# SPDX-License-Identifier: BSD-3-Clause
"""Compares the commands in two records, whatever numbers and addresses they happened to get."""

import collections
import dataclasses

from support.recordings import name_of

ISSUED = "(issued)"  # stands for the field when only one driver has the command

# A field that names an object, and the key of the reply that gave that name.
NUMBERS = {
    **dict.fromkeys(["number", "cqn", "rmpn", "tis_num_0", "transport_domain", "indirect_table",
                     "counter_set_id", "rq_num", "hairpin_peer_rq", "hairpin_peer_sq"], "number"),
    **dict.fromkeys(["cq_umem_id", "dbr_umem_id", "wq.wq_umem_id", "wq.dbr_umem_id"], "out_id"),
    **dict.fromkeys(["uar_page", "wq.uar_page", "provider.bfreg_index"], "page_id"),
    **dict.fromkeys(["handle", "matcher", "dest_devx", "obj_handle", "cq_handle", "send_cq_handle",
                     "recv_cq_handle", "qp_handle", "wq_handle", "wq_handles", "srq_handle",
                     "ind_table_handle"], "handle"),
}
HANDLES = {"handle", "mr_handle", "flow_handle", "ind_tbl_handle"}
# These say nothing beyond being set. There is only one PD.
OPAQUE = {"user_handle", "event_fd", "comp_channel", "fd_handle", "wq.pd"}
IGNORED = {"response", "pd_handle", "cookie"}
# Of an address or an offset, the adapter sees the part within this alignment.
ALIGNMENTS = {"addr": 4096, "start": 1, "hca_va": 1, "provider.buf_addr": 4096,
              "provider.sq_buf_addr": 4096, "provider.db_addr": 4, "dbr_addr": 64,
              "wq.dbr_addr": 64}
EXTENDED = 1 << 31
OFFSETS = {"cq_umem_offset", "wq.wq_umem_offset"}
TRIALS = {"DEVX_UMEM_REG", "CREATE_CQ", "CREATE_RQ", "MODIFY_RQ", "CREATE_RQT", "CREATE_TIR",
          "CREATE_FLOW", "CQ_CREATE", "WQ_CREATE", "EX_CREATE_RWQ_IND_TBL", "QP_CREATE"}


@dataclasses.dataclass
class Command:
    name: str
    fields: dict  # without those that are 0


@dataclasses.dataclass(frozen=True)
class Difference:
    command: str
    field: str
    stock: object
    ours: object


def normalise_value(field, value):
    if field in OPAQUE:
        return "set"
    if field in ALIGNMENTS:
        return value % ALIGNMENTS[field]
    if field in OFFSETS and value % 4096 == 0:
        return "whole pages"
    return value


class Objects:
    """The commands that created the objects, by the names that the replies gave those."""

    def __init__(self):
        self.creators = {}

    def add(self, command, reply):
        for key, value in reply.items():
            self.creators["handle" if key in HANDLES else key, value] = command

    def describe(self, user, field, value):
        creator = self.creators.get((NUMBERS[field], value))
        if creator is None:
            return "no object"
        kind = creator.name.split()[0]
        if kind in ("CREATE_CQ", "CQ_CREATE") and creator.name == kind and field != "handle":
            creator.name += " (Tx)" if user in ("CREATE_SQ", "QP_CREATE") else " (Rx)"
        return kind

    def describe_list(self, user, field, values):
        """Each object by the place at which it first occurs; a repeating list only once."""
        order = list(dict.fromkeys(values))
        if values == (order * len(values))[:len(values)]:
            values = order
        return tuple(f"{self.describe(user, field, value)} {order.index(value)}"
                     for value in values)


def normalise(calls):
    """A rule takes in its matcher's fields, and a CQ says what it is for."""
    objects, commands = Objects(), []
    for call in calls:
        command = Command(name_of(call), {"errno": call["errno"]})
        given = dict(call["in"])
        if command.name == "CREATE_FLOW":
            command.fields.update(objects.creators["handle", given["matcher"]].fields)
        if command.name == "QUERY_DEVICE":  # an older form of the same question
            command = Command("EX_QUERY_DEVICE", {})
            given["write_cmd"] |= EXTENDED
        if "wq_handles" in given:  # libibverbs pads the list
            given["wq_handles"] = given["wq_handles"][:1 << given.get("log_ind_tbl_size", 0)]
        if command.name == "QP_CREATE" and "ind_table_handle" in given:
            command.name += " (RSS)"
        if command.name in ("PD_DESTROY", "UAR_OBJ_DESTROY"):
            given.pop("handle")
        for field, value in given.items():
            if isinstance(value, list):
                command.fields[field] = objects.describe_list(command.name, field, value)
            elif field in NUMBERS:
                command.fields[field] = objects.describe(command.name, field, value)
            elif field not in IGNORED:
                command.fields[field] = normalise_value(field, value)
        command.fields = {field: value for field, value in command.fields.items() if value}
        if not command.name.endswith("_FD_ALLOC"):  # whose handle is a descriptor
            objects.add(command, call["out"])
        commands.append(command)
    return commands


def without_trials(commands, probing):
    """Leaves out the queues, rules and counters with which a stock driver probes its adapter."""
    def is_trial(command):
        return (command.name.split()[0] in TRIALS
                or "ALLOC_FLOW_COUNTER" in (command.name, command.fields.get("handle")))

    return [command for index, command in enumerate(commands)
            if command.name != "FLOW_MATCHER_CREATE"
            and (index >= probing or not is_trial(command))]


def between(name, stock, ours):
    return {Difference(name, field, stock.get(field, 0), ours.get(field, 0))
            for field in {*stock, *ours} if stock.get(field) != ours.get(field)}


def by_name(commands):
    groups = collections.defaultdict(list)
    for command in commands:
        if command.fields not in groups[command.name]:
            groups[command.name].append(command.fields)
    return groups


def differences(stock_commands, our_commands, is_listed):
    """Sets each command of either driver against the other's that is most like it."""
    stock, ours = by_name(stock_commands), by_name(our_commands)

    def distance(found):
        return sum(not is_listed(each) for each in found), len(found)

    found = set()
    for name in {*stock, *ours}:
        if not stock[name] or not ours[name]:
            found.add(Difference(name, ISSUED, bool(stock[name]), bool(ours[name])))
            continue
        table = [[between(name, theirs, own) for own in ours[name]] for theirs in stock[name]]
        for candidates in [*table, *zip(*table)]:
            found |= min(candidates, key=distance)
    return found

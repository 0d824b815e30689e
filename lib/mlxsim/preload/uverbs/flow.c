/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow.h"

#include <assert.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/if_ether.h>
#include <netinet/in.h>

#include "device/core/rules.h"
#include "preload/process/caller.h"

/* A spec is copied whole, so the device's fields must lie as those of the uverbs ABI do. */
static_assert(offsetof(struct flowspec_eth, vlan_tag) ==
		      offsetof(struct ib_uverbs_flow_eth_filter, vlan_tag),
	      "Ethernet");
static_assert(offsetof(struct flowspec_ipv4, flags) ==
		      offsetof(struct ib_uverbs_flow_ipv4_filter, flags),
	      "IPv4");
static_assert(offsetof(struct flowspec_ports, src_port) ==
		      offsetof(struct ib_uverbs_flow_tcp_udp_filter, src_port),
	      "ports");

/*
 * A spec's body is a value and then a mask of the same size, which varies with libibverbs' version.
 */
static int
read_halves(struct buffer body, void *value, void *mask, size_t size)
{
	const size_t half = body.length / 2;
	uint8_t *second = (uint8_t *)body.data + half;

	if (half == 0 || half % sizeof(uint32_t) != 0)
		return refuse(EINVAL, "a flow spec with a body of %zu bytes", body.length);
	for (size_t i = size; i < half; i++)
		if (second[i] != 0)
			return refuse(EINVAL, "a flow spec with a mask on unknown fields");
	buffer_read((struct buffer){body.data, half}, value, size);
	buffer_read((struct buffer){second, half}, mask, size);
	for (size_t i = 0; i < size; i++)
		((uint8_t *)value)[i] &= ((uint8_t *)mask)[i];
	return 0;
}

static int
read_spec(struct flowspec *spec, uint32_t type, struct buffer body)
{
	struct flowspec_fields *value = &spec->value;
	struct flowspec_fields *mask = &spec->mask;

	if (type == SPEC_ETH && !spec->has_eth) {
		spec->has_eth = true;
		buffer_read(body, spec->unmasked_mac, sizeof(spec->unmasked_mac));
		return read_halves(body, &value->eth, &mask->eth, sizeof(mask->eth));
	}
	if (type == SPEC_IPV4 && !spec->has_ipv4) {
		spec->has_ipv4 = true;
		return read_halves(body, &value->ipv4, &mask->ipv4, sizeof(mask->ipv4));
	}
	if ((type == SPEC_TCP || type == SPEC_UDP) && spec->l4_protocol == 0) {
		spec->l4_protocol = type == SPEC_TCP ? IPPROTO_TCP : IPPROTO_UDP;
		return read_halves(body, &value->ports, &mask->ports, sizeof(mask->ports));
	}
	return refuse(EINVAL, "a flow spec of type %#x is unsupported or repeats a layer", type);
}

static int
read_specs(struct flowspec *spec, uint8_t *at, size_t left, unsigned int count)
{
	struct ib_uverbs_flow_spec_hdr header;

	for (; count > 0; count--, at += header.size, left -= header.size) {
		int ret;

		buffer_read((struct buffer){at, left}, &header, sizeof(header));
		if (header.size < sizeof(header) || header.size > left || header.reserved != 0)
			return refuse(EINVAL, "a flow spec with a bad header");
		ret = read_spec(spec, header.type,
				(struct buffer){at + sizeof(header), header.size - sizeof(header)});
		if (ret < 0)
			return ret;
	}
	return left == 0 ? 0 : refuse(EINVAL, "%zu bytes follow the last flow spec", left);
}

int
flowspec_read(const struct verbs_command *command, struct flowspec *spec)
{
	struct ib_uverbs_create_flow in;

	buffer_read(command->in, &in, sizeof(in));
	if (!caller_is_capable(CAP_NET_RAW))
		return refuse(EPERM, "a flow rule without CAP_NET_RAW");
	*spec = (struct flowspec){
		.qp = object_by_handle(command->context, UVERBS_OBJECT_QP, in.qp_handle),
		.type = in.flow_attr.type,
		.priority = in.flow_attr.priority,
		.port = in.flow_attr.port,
	};
	if (in.comp_mask != 0 || command->in.length < sizeof(in) + in.flow_attr.size ||
	    in.flow_attr.type > FLOWSPEC_SNIFFER)
		return refuse(EINVAL, "CREATE_FLOW that is short or of an unknown kind");
	if (spec->qp == NULL || !nic_has_verbs_port(command->context->nic, spec->port))
		return refuse(EINVAL, "a flow rule with an unknown QP or port");
	if (in.flow_attr.flags != 0 || spec->type == FLOWSPEC_SNIFFER)
		return refuse(EOPNOTSUPP, "sniffers and flow flags are not modelled");
	return read_specs(spec, (uint8_t *)command->in.data + sizeof(in), in.flow_attr.size,
			  in.flow_attr.num_of_specs);
}

void
flowspec_reply(const struct verbs_command *command, const struct object *flow)
{
	const struct ib_uverbs_create_flow_resp reply = {.flow_handle = flow->handle};

	buffer_write(command->out, &reply, sizeof(reply));
}

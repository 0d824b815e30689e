/* SPDX-License-Identifier: BSD-3-Clause */

/* TIRs and their hash. */

#include <netinet/in.h>
#include <string.h>

#include "device/frame/headers.h"
#include "hairpin.h"
#include "loopback.h"
#include "lro.h"
#include "steering.h"

struct selector {
	bool ipv6;
	bool udp;
	unsigned int fields;
};

struct hash_settings {
	struct selector outer;
	struct selector inner;
	unsigned int function;
	bool symmetric;
	uint8_t key[TOEPLITZ_KEY_SIZE];
};

struct tir {
	struct object base;
	struct object *domain;
	struct rq *rq; /* of a direct TIR */
	struct rqt *rqt;
	bool tunnels;
	bool takes_own_unicast;
	struct hash_settings hash;
	struct lro lro;
};

struct object_class tir_class = {
	.name = "TIR",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct tir),
	.first_number = 0xa0000,
	.limit = 1 << LOG_MAX_TIR,
};

static struct selector
read_selector(const uint8_t *context, uint32_t which)
{
	const uint8_t *word = field_at(context, which);

	if (get(context, TIRC_HASH_FUNCTION) == HASH_NONE)
		return (struct selector){0};
	return (struct selector){get(word, SELECT_IPV6), get(word, SELECT_UDP),
				 get(word, SELECT_FIELDS)};
}

static bool
read_hash(struct mailbox *mailbox, const uint8_t *context, struct hash_settings *hash)
{
	const unsigned int function = get(context, TIRC_HASH_FUNCTION);
	const struct tir *tir = (const struct tir *)mailbox->object;
	unsigned int fields;

	hash->outer = read_selector(context, TIRC_OUTER_SELECTOR);
	hash->inner = read_selector(context, TIRC_INNER_SELECTOR);
	fields = hash->outer.fields | hash->inner.fields;
	if (fields > HASH_ALL_FIELDS)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "hash fields %#x", fields);
	if (hash->inner.fields != 0 && !tir->tunnels)
		return mailbox_break(mailbox, RULE_BAD_COMMAND,
				     "a hash of inner headers needs tunneled_offload_en");
	if (function > HASH_TOEPLITZ)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "hash function %u", function);
	hash->function = function;
	hash->symmetric = get(context, TIRC_SYMMETRIC);
	memcpy(hash->key, field_at(context, TIRC_KEY), sizeof(hash->key));
	return true;
}

bool
tir_create(struct mailbox *mailbox)
{
	const uint8_t *context = mailbox->in + CONTEXT_START;
	const uint32_t domain = get(context, TIRC_DOMAIN);
	struct tir *tir = (struct tir *)mailbox->object;

	tir->tunnels = get(context, TIRC_TUNNELS);
	tir->takes_own_unicast = get(context, TIRC_OWN_UNICAST);
	if (!lro_read(mailbox, context, &tir->lro) || !read_hash(mailbox, context, &tir->hash))
		return false;
	/* net_mlx5 gives its drop queue domain 0, which it never allocated. */
	if (domain != 0) {
		tir->domain = mailbox_use(mailbox, &domain_class, domain);
		if (tir->domain == NULL)
			return false;
	}
	if (get(context, TIRC_INDIRECT))
		tir->rqt = mailbox_use(mailbox, &rqt_class, get(context, TIRC_RQT));
	else
		tir->rq = mailbox_use(mailbox, &rq_class, get(context, TIRC_RQ));
	return tir->rqt != NULL || tir->rq != NULL;
}

bool
tir_modify(struct mailbox *mailbox)
{
	const uint8_t *context = mailbox->in + CONTEXT_START;
	const uint64_t mask = get(mailbox->in, IN_MODIFY_MASK);
	struct tir *tir = (struct tir *)mailbox->object;
	struct hash_settings hash = tir->hash;
	struct lro lro = tir->lro;

	if (mask &
	    ~(uint64_t)(MODIFY_TIR_LRO | MODIFY_TIR_RQT | MODIFY_TIR_HASH | MODIFY_TIR_LOOPBACK))
		return mailbox_break(mailbox, RULE_UNADVERTISED,
				     "changing more than table, hash and LRO");
	if (((mask & MODIFY_TIR_LRO) && !lro_read(mailbox, context, &lro)) ||
	    ((mask & MODIFY_TIR_HASH) && !read_hash(mailbox, context, &hash)))
		return false;
	if (mask & MODIFY_TIR_RQT) {
		struct rqt *rqt;

		if (tir->rqt == NULL)
			return mailbox_break(mailbox, RULE_BAD_COMMAND,
					     "a direct TIR has no table");
		rqt = mailbox_use(mailbox, &rqt_class, get(context, TIRC_RQT));
		if (rqt == NULL)
			return false;
		tir->rqt = rqt;
		object_drop_uses(&tir->base);
		mailbox_depend(mailbox, &rqt->base);
		if (tir->domain != NULL)
			object_use(&tir->base, tir->domain);
	}
	if (mask & MODIFY_TIR_LOOPBACK)
		tir->takes_own_unicast = get(context, TIRC_OWN_UNICAST);
	tir->hash = hash;
	tir->lro = lro;
	return true;
}

/*
 * Appends the chosen ones of a source and a destination, which lie side by side. A symmetric hash
 * takes their OR and their XOR in place of both, as Linux's ethtool calls it RXH_XFRM_SYM_OR_XOR.
 */
static uint8_t *
put_pair(uint8_t *end, const uint8_t *pair, size_t size, bool source, bool destination,
	 bool symmetric)
{
	if (symmetric && source && destination) {
		for (size_t i = 0; i < size; i++) {
			end[i] = pair[i] | pair[size + i];
			end[size + i] = pair[i] ^ pair[size + i];
		}
		return end + 2 * size;
	}
	if (source)
		end = mempcpy(end, pair, size);
	return destination ? mempcpy(end, pair + size, size) : end;
}

/* ASSUMED: "inverted" means the order of the bits, which mlx5e reverses in its table's indexes. */
static uint32_t
inverted_xor8(const uint8_t *input, size_t length)
{
	uint8_t sum = 0;
	uint32_t hash = 0;

	for (size_t i = 0; i < length; i++)
		sum ^= input[i];
	for (unsigned int bit = 0; bit < 8; bit++)
		hash = hash << 1 | (sum >> bit & 1);
	return hash;
}

/* ASSUMED: fields of a protocol that the frame does not carry stay out of the hash. */
static void
compute_hash(const struct selector *hash, const struct hash_settings *settings,
	     const struct packet *packet, struct steered *steered)
{
	const uint8_t *esp = packet_header(packet, IPPROTO_ESP, ESP_SIZE);
	const unsigned int fields = hash->fields;
	uint8_t input[TOEPLITZ_KEY_SIZE];
	uint8_t *end = input;

	if (fields == 0 || packet->ip_version != (hash->ipv6 ? 6 : 4))
		return;
	end = put_pair(end, packet->addresses, packet->address_size, fields & HASH_SOURCE_IP,
		       fields & HASH_DESTINATION_IP, settings->symmetric);
	if (packet->l4 != NULL && packet->ip_protocol == (hash->udp ? IPPROTO_UDP : IPPROTO_TCP)) {
		end = put_pair(end, packet->l4, PORT_SIZE, fields & HASH_SOURCE_PORT,
			       fields & HASH_DESTINATION_PORT, settings->symmetric);
		steered->hashed_destination_port = fields & HASH_DESTINATION_PORT;
	}
	if (esp != NULL && (fields & HASH_SPI))
		end = mempcpy(end, field_at(esp, ESP_SPI), field_bytes(ESP_SPI));
	steered->hash = settings->function == HASH_TOEPLITZ
				? toeplitz(settings->key, input, end - input)
				: inverted_xor8(input, end - input);
	steered->hashed_ipv6 = hash->ipv6;
	steered->hashed_udp = hash->udp;
	steered->hashed_destination_ip = fields & HASH_DESTINATION_IP;
}

void
tir_receive(const struct tir *tir, const struct packet *packet, uint32_t flow_tag,
	    uint32_t metadata)
{
	struct steered steered = {.flow_tag = flow_tag, .metadata = metadata};
	struct rq *rq = tir->rq;
	struct packet inner;

	if (!tir->takes_own_unicast && loopback_is_from_domain_of(&tir->base)) {
		tir->base.nic->counters.rx_no_rule++;
		return;
	}
	if (tir->tunnels && packet_parse_inner(&inner, packet))
		steered.inner = &inner;
	/* ASSUMED: where both selectors are set, a tunnel is hashed by the inner one alone. */
	if (steered.inner != NULL && tir->hash.inner.fields != 0)
		compute_hash(&tir->hash.inner, &tir->hash, &inner, &steered);
	else
		compute_hash(&tir->hash.outer, &tir->hash, packet, &steered);
	if (tir->rqt != NULL)
		rq = tir->rqt->entries[steered.hash % tir->rqt->size];
	if (rq->queue.hairpin != NULL)
		hairpin_receive(rq, packet, metadata);
	else
		lro_receive(rq, packet, &steered, &tir->lro);
}

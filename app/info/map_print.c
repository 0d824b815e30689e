/* SPDX-License-Identifier: BSD-3-Clause */

/* Draws each adapter's segments, with one character for a piece and one word for a chunk. */

#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mlxring.h>

#include "info.h"

#define CHUNK_PIECES (MLXRING_CHUNK_SIZE / MLXRING_PIECE_SIZE)
#define ROW_CHUNKS 8
#define ROW_PIECES (ROW_CHUNKS * CHUNK_PIECES)
#define FREE_CHUNK '.'
#define FREE_PIECE '-'

static char
letter_of(const char *kind)
{
	static const struct {
		const char *kind;
		char letter;
	} letters[] = {{"cq", 'c'}, {"sq", 's'}, {"rq", 'r'}, {"srq", 'q'}, {"doorbell", 'd'}};

	for (size_t i = 0; i < sizeof(letters) / sizeof(letters[0]); i++)
		if (strcmp(kind, letters[i].kind) == 0)
			return letters[i].letter;
	return 'o';
}

static void
paint(char *cells, size_t count, const json_t *ring)
{
	size_t offset = number_of(ring, "offset"), end = offset + number_of(ring, "size");
	size_t first = offset / MLXRING_PIECE_SIZE;
	char letter = letter_of(text_of(ring, "kind"));

	for (size_t i = first; i < count && i * MLXRING_PIECE_SIZE < end; i++) {
		if (cells[i] == FREE_CHUNK)
			memset(cells + i - i % CHUNK_PIECES, FREE_PIECE, CHUNK_PIECES);
		cells[i] = i == first ? toupper(letter) : letter;
	}
}

/* Whether every piece from start to the end of its row is free, or continues one ring. */
static bool
row_is_all(const char *cells, size_t count, size_t start, char cell)
{
	for (size_t i = start; i < count && i < start + ROW_PIECES; i++)
		if (cells[i] != cell)
			return false;
	return cell == FREE_CHUNK || islower(cell);
}

static void
print_rows(const char *cells, size_t count)
{
	printf("  chunk ");
	for (unsigned int i = 0; i < ROW_CHUNKS; i++)
		printf(" +%-*u", i + 1 < ROW_CHUNKS ? (int)CHUNK_PIECES - 1 : 0, i);
	putchar('\n');
	for (size_t start = 0; start < count;) {
		size_t end = start;

		while (end < count && row_is_all(cells, count, end, cells[start]))
			end += ROW_PIECES;
		printf("  %5zu ", start / CHUNK_PIECES);
		if (end > start + ROW_PIECES) {
			printf(" (to %zu: %s)\n", (end < count ? end : count) / CHUNK_PIECES - 1,
			       cells[start] == FREE_CHUNK ? "free" : "the same ring");
			start = end;
			continue;
		}
		for (end = start + ROW_PIECES; start < end && start < count; start += CHUNK_PIECES)
			printf(" %.*s", (int)CHUNK_PIECES, cells + start);
		putchar('\n');
	}
}

static void
describe_memory(const json_t *segment, char *text, size_t size)
{
	long long page_size = number_of(segment, "page_size"),
		  socket = number_of(segment, "socket");
	char where[40] = "any socket";

	if (socket >= 0)
		snprintf(where, sizeof(where), "socket %lld", socket);
	snprintf(text, size, "%.16s memory, %s pages, %s", text_of(segment, "memory"),
		 page_size != 0 ? format_size(page_size).text : "unknown", where);
}

static void
print_segment(const json_t *segment, const char *memory, const json_t *rings)
{
	size_t count = number_of(segment, "chunks") * CHUNK_PIECES, index;
	char *cells = malloc(count);
	const json_t *ring;

	if (cells == NULL)
		errx(EXIT_FAILURE, "out of memory");
	memset(cells, FREE_CHUNK, count);
	json_array_foreach(rings, index, ring)
	{
		if (number_of(ring, "segment") == number_of(segment, "id"))
			paint(cells, count, ring);
	}
	print_wrapped(2, "Segment %lld: %s; %lld of %lld chunks used", number_of(segment, "id"),
		      memory, number_of(segment, "used_chunks"), number_of(segment, "chunks"));
	print_wrapped(2, "  memzone %s, %s at %s", text_of(segment, "memzone"),
		      format_size(number_of(segment, "size")).text, text_of(segment, "address"));
	print_rows(cells, count);
	putchar('\n');
	free(cells);
}

/* There can be hundreds of segments without chunks, so they are summed by kind of memory. */
static void
count_unshared(json_t *sums, const char *memory, const json_t *segment)
{
	const json_t *sum = json_object_get(sums, memory);

	json_object_set_new(sums, memory,
			    json_pack("{sI sI}", "count", number_of(sum, "count") + 1, "size",
				      number_of(sum, "size") + number_of(segment, "size")));
}

/* Returns whether any segment was drawn. */
static bool
print_segments(const json_t *adapter)
{
	json_t *sums = json_object(), *item;
	const char *kind;
	bool drawn = false;
	size_t index;

	json_array_foreach(json_object_get(adapter, "segments"), index, item)
	{
		char memory[128];

		describe_memory(item, memory, sizeof(memory));
		if (number_of(item, "chunks") > 0) {
			print_segment(item, memory, json_object_get(adapter, "rings"));
			drawn = true;
		} else {
			count_unshared(sums, memory, item);
		}
	}
	json_object_foreach(sums, kind, item)
	{
		print_wrapped(2, "%lld segment%s without chunks: %s; %s", number_of(item, "count"),
			      plural(number_of(item, "count")), kind,
			      format_size(number_of(item, "size")).text);
		putchar('\n');
	}
	json_decref(sums);
	return drawn;
}

static void
print_summary(const json_t *adapter, long long pid)
{
	const json_t *totals = json_object_get(adapter, "totals"), *port;
	long long rings = number_of(totals, "rings"), segments = number_of(totals, "segments");
	long long umems = number_of(totals, "ring_registrations");
	long long regions = number_of(totals, "packet_registrations");
	long long fallbacks = number_of(totals, "fallbacks");
	size_t index;

	print_wrapped(2, "%s (%s) in process %lld", text_of(adapter, "name"),
		      text_of(adapter, "pci"), pid);
	json_array_foreach(json_object_get(adapter, "ports"), index, port)
	{
		print_wrapped(4, "  port %lld: %s on %s, %s; queues: %lld Rx, %lld Tx",
			      number_of(port, "port_id"), text_of(port, "name"),
			      text_of(port, "iface"), text_of(port, "state"),
			      number_of(port, "rx_queues"), number_of(port, "tx_queues"));
	}
	print_wrapped(4, "  %lld ring%s in %lld segment%s: %s used of %s reserved, %lld fallback%s",
		      rings, plural(rings), segments, plural(segments),
		      format_size(number_of(totals, "used_bytes")).text,
		      format_size(number_of(totals, "reserved_bytes")).text, fallbacks,
		      plural(fallbacks));
	print_wrapped(4, "  registered: %lld segment%s, and %s of packet memory in %lld region%s",
		      umems, plural(umems),
		      format_size(number_of(totals, "packet_registered_bytes")).text, regions,
		      plural(regions));
	if (segments == 0)
		puts("  Rings exist only while a port is started.");
}

void
print_map(const json_t *memory)
{
	const json_t *adapters = json_object_get(memory, "adapters"), *adapter;
	size_t index;

	if (json_array_size(adapters) == 0)
		printf("Process %lld has no net_mlxring port.\n", number_of(memory, "pid"));
	json_array_foreach(adapters, index, adapter)
	{
		if (index > 0)
			putchar('\n');
		print_summary(adapter, number_of(memory, "pid"));
		if (json_array_size(json_object_get(adapter, "segments")) == 0)
			continue;
		putchar('\n');
		if (print_segments(adapter))
			puts("A word is a 32 KiB chunk, a character a 4 KiB piece. A capital "
			     "starts a ring.\n"
			     "  Cc cq   Ss sq   Rr rq   Qq srq   D doorbells   - spare piece   . "
			     "free chunk\n");
		print_legend(json_object_get(adapter, "rings"));
	}
}

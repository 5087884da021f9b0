/*
 * The streams of a PDB's container. libbfd opens it and gives the first ones. It adds up all
 * earlier streams to find one, and refuses the large blocks of a PDB over 4 GiB, so the rest is
 * read here.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"

struct msf_stream {
	uint32_t size;
	size_t first_block; /* where the directory lists its blocks */
	struct span bytes;  /* once it was read */
	struct text copy;   /* holds them, unless they lie in one piece in the file */
};

struct msf {
	struct span file;
	struct bfd *container; /* NULL if the blocks are too large for libbfd */
	uint32_t block_size;
	bool is_whole; /* it has all the blocks that its header counts */
	struct text directory;
	VEC(struct msf_stream) streams;
};

/* `file` is borrowed, and `msf` must stay in place. Call msf_close() even after an error. */
struct error *msf_open(struct msf *msf, struct span file);
void msf_close(struct msf *msf);

/* Empty if the number stands for no stream. The bytes last until it is closed. */
struct error *msf_read_stream(struct msf *msf, uint32_t number, struct span *ret);

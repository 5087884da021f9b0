/* Counts the distinct words of a made-up text, more slowly than it should. See tutorial.md. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 4096
#define WORDS 1000000
#define VOCABULARY 2000

struct entry {
	struct entry *next;
	char word[16];
};

static struct entry *buckets[BUCKETS];

static uint32_t hash(const char *word)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < 2 && word[i]; i++)
		sum = 31 * sum + (uint8_t)word[i];
	return sum % BUCKETS;
}

static __attribute__((noinline)) struct entry *find(const char *word)
{
	struct entry *entry = buckets[hash(word)];

	while (entry && strcmp(entry->word, word) != 0)
		entry = entry->next;
	return entry;
}

static void add(struct entry entry)
{
	struct entry *copy = malloc(sizeof(*copy));

	if (!copy)
		abort();
	entry.next = buckets[hash(entry.word)];
	*copy = entry;
	buckets[hash(entry.word)] = copy;
}

int main(void)
{
	uint32_t distinct = 0;

	for (uint32_t i = 0; i < WORDS; i++) {
		struct entry entry;

		snprintf(entry.word, sizeof(entry.word), "w%u", i * 1999 % VOCABULARY);
		if (!find(entry.word)) {
			add(entry);
			distinct++;
		}
	}
	printf("%u distinct words\n", distinct);
	return 0;
}

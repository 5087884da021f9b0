/*
 * Spins with the first line of a file on its stack. The environment would not do: a dump ends at
 * the first page that was never touched, and the kernel leaves a random gap below the environment.
 */
#include <stdint.h>
#include <stdio.h>

volatile uint64_t sink;

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "re") : NULL;
	char line[64];

	if (!file || !fgets(line, sizeof(line), file))
		return 1;
	for (uint64_t i = 0; i < 200000000; i++)
		sink += (uint8_t)line[i % 8];
	return fclose(file);
}

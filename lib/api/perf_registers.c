#include <perfsym/perf.h>

#include "api/api.h"
#include "capture/format.h"

uint64_t perfsym_perf_register_mask(enum perfsym_arch arch)
{
	return api_arch(arch) ? arch_unwinding_mask(api_arch(arch)) : 0;
}

bool perfsym_perf_convert_registers(enum perfsym_arch arch, uint64_t mask, const uint64_t *words,
				    struct perfsym_register room[PERFSYM_PERF_MAX_REGISTERS],
				    struct perfsym_sample *sample)
{
	const struct arch *process = api_arch(arch);
	struct span values = { (const uint8_t *)(words + 1), size_of_fields(mask, UINT64_MAX) };
	struct registers registers;

	if (process && process->narrow && words[0] == REGISTER_ABI_32)
		process = process->narrow;
	if (!process || !words[0] ||
	    !arch_read_sampled(process, mask, cursor_over(values, HOST_IS_BIG_ENDIAN), &registers))
		return false;
	sample->arch = api_arch_id(process);
	sample->big_endian = HOST_IS_BIG_ENDIAN;
	sample->pc = registers.pc;
	sample->registers = room;
	sample->register_count = 0;
	for (uint8_t number = 0; number < ARCH_MAX_REGISTERS; number++) {
		if (registers_has(&registers, number))
			room[sample->register_count++] = (struct perfsym_register){
				number == REGISTER_HIGH ? process->high_column : number,
				registers.value[number]
			};
	}
	return true;
}

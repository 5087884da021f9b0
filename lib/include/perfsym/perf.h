/*
 * For samplers that use perf_event_open(2) with
 * PERF_SAMPLE_REGS_USER and PERF_SAMPLE_STACK_USER.
 */
#ifndef PERFSYM_PERF_H
#define PERFSYM_PERF_H

#include <perfsym/perfsym.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PERFSYM_PERF_MAX_REGISTERS 64

/*
 * The sample_regs_user to ask for: just the registers that
 * unwinding can use. 0 if `arch` is none.
 */
uint64_t perfsym_perf_register_mask(enum perfsym_arch arch);

/*
 * Sets the architecture, program counter and registers of `sample`. `arch` is that of the kernel,
 * `mask` the event's sample_regs_user, and `words` the sample's ABI word followed by its register
 * values, in this machine's byte order. The registers are kept in `room`.
 *
 * False if there is nothing to unwind: the sample is of a kernel thread, or lacks a program
 * counter.
 */
bool perfsym_perf_convert_registers(enum perfsym_arch arch, uint64_t mask, const uint64_t *words,
				    struct perfsym_register room[PERFSYM_PERF_MAX_REGISTERS],
				    struct perfsym_sample *sample);

#ifdef __cplusplus
}
#endif

#endif

/* For uprobes: _start calls outer, which calls middle, which calls each probed function twice. */
#define APART __attribute__((noinline))
#ifdef __CET__
#define UNMARKED __attribute__((nocf_check))
#else
#define UNMARKED
#endif

static volatile int calls;

static APART void count(void)
{
	calls++;
}

UNMARKED APART void starts_with_push(void);
APART void starts_with_endbr(void);
void _start(void); /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

UNMARKED void starts_with_push(void)
{
	count();
}

void starts_with_endbr(void)
{
	count();
}

static APART void middle(void)
{
	for (int i = 0; i < 2; i++) {
		starts_with_push();
		starts_with_endbr();
	}
}

static APART void outer(void)
{
	middle();
}

void _start(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
	outer();
	__asm__ volatile("syscall" : : "a"(60), "D"(0)); /* exit */
}

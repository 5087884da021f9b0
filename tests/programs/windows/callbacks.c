/* Spins in each kind of function that Wine calls back, and then makes many system calls. */
#include <windows.h>

#define APART __attribute__((noinline))

static volatile unsigned sink;
static void *page;

static inline __attribute__((always_inline)) void spin(void)
{
	for (unsigned i = 0; i < 30000000; i++)
		sink += i;
}

static void NTAPI on_attach(void *module, DWORD reason, void *unused)
{
	(void)module, (void)unused;
	if (reason == DLL_PROCESS_ATTACH)
		spin();
}

__attribute__((section(".CRT$XLF"), used)) static const PIMAGE_TLS_CALLBACK tls_callback =
	on_attach;

static LRESULT CALLBACK on_message(HWND window, UINT message, WPARAM word, LPARAM data)
{
	if (message == WM_CREATE)
		spin();
	return DefWindowProcA(window, message, word, data);
}

static APART void make_window(void)
{
	RegisterClassA(&(WNDCLASSA){ .lpfnWndProc = on_message, .lpszClassName = "spinner" });
	CreateWindowA("spinner", "", 0, 0, 0, 1, 1, HWND_MESSAGE, NULL, NULL, NULL);
}

static void CALLBACK on_apc(ULONG_PTR unused)
{
	(void)unused;
	spin();
}

static APART void wait_for_apc(void)
{
	QueueUserAPC(on_apc, GetCurrentThread(), 0);
	SleepEx(0, TRUE);
}

static LONG CALLBACK on_fault(EXCEPTION_POINTERS *exception)
{
	DWORD old;

	(void)exception;
	spin();
	VirtualProtect(page, 1, PAGE_READWRITE, &old);
	return EXCEPTION_CONTINUE_EXECUTION;
}

/* The fault is in its first instruction. */
APART int peek(const volatile int *place);
APART int peek(const volatile int *place)
{
	return *place;
}

static APART void cause_fault(void)
{
	page = VirtualAlloc(NULL, 1, MEM_COMMIT, PAGE_NOACCESS);
	AddVectoredExceptionHandler(1, on_fault);
	sink = (unsigned)peek(page);
}

static APART void ask_often(unsigned count)
{
	MEMORY_BASIC_INFORMATION about;

	while (count--)
		VirtualQuery(page, &about, sizeof(about));
}

static APART void protect_often(unsigned count)
{
	DWORD old;

	while (count--)
		VirtualProtect(page, 1, count % 2 ? PAGE_READONLY : PAGE_READWRITE, &old);
}

int main(void)
{
	make_window();
	wait_for_apc();
	cause_fault();
	for (unsigned i = 0; i < 500; i++) {
		ask_often(5);
		protect_often(5);
	}
	return 0;
}

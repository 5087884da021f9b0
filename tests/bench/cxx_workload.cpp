// Template-heavy, heavily inlined, multi-threaded workload: a toy log analyser.
// usage: cxx_workload CPU_SECONDS [THREADS]
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <queue>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

// Each has its own copy of the templates. Fewer compile faster.
#ifndef STAGES
#define STAGES 16
#endif

using Rng = std::mt19937_64;
static std::atomic<uint64_t> sink;

template <int N> struct Record {
	std::tuple<uint32_t, std::string, std::array<uint16_t, N % 5 + 1>> key;
	double weight;
	bool operator<(const Record &o) const
	{
		return key < o.key;
	}
};

template <class F> auto compose(F f)
{
	return f;
}
template <class F, class... R> auto compose(F f, R... r)
{
	return [=](auto x) { return compose(r...)(f(x)); };
}

template <int N> struct Expr {
	using Ptr = std::unique_ptr<Expr>;
	struct Add {
		Ptr l, r;
	};
	struct Mul {
		Ptr l, r;
	};
	std::variant<uint64_t, Add, Mul> v;
	static Ptr make(Rng &g, int depth)
	{
		auto e = std::make_unique<Expr>();
		if (depth == 0 || g() % 8 == 0)
			e->v = uint64_t(g() % 100 + N);
		else if (g() & 1)
			e->v = Add{ make(g, depth - 1), make(g, depth - 1) };
		else
			e->v = Mul{ make(g, depth - 1), make(g, depth - 1) };
		return e;
	}
	uint64_t eval() const
	{
		return std::visit(
			[](const auto &n) -> uint64_t {
				using T = std::decay_t<decltype(n)>;
				if constexpr (std::is_same_v<T, uint64_t>)
					return n;
				else if constexpr (std::is_same_v<T, Add>)
					return n.l->eval() + n.r->eval();
				else
					return n.l->eval() * n.r->eval();
			},
			v);
	}
};

template <int N> uint64_t stage(Rng &g)
{
	auto mix = compose([](uint64_t x) { return x ^ (x >> 31); },
			   [](uint64_t x) { return x * (0x9e3779b97f4a7c15ull + 2 * N); },
			   [](uint64_t x) { return x ^ (x >> 29); });
	std::vector<Record<N>> v;
	std::generate_n(std::back_inserter(v), 600, [&] {
		return Record<N>{ { uint32_t(mix(g()) % 64),
				    "service-name-" + std::to_string(g() % 500),
				    {} },
				  std::normal_distribution<double>(10, 3)(g) };
	});
	if constexpr (N % 2)
		std::sort(v.begin(), v.end());
	else
		std::stable_sort(v.begin(), v.end());
	std::map<Record<N>, int> ordered;
	std::unordered_map<std::string, std::deque<const Record<N> *>> by_name;
	std::priority_queue<Record<N>> top;
	for (const auto &r : v) {
		++ordered[r];
		by_name[std::get<1>(r.key)].push_back(&r);
		top.push(r);
		if (top.size() > 32)
			top.pop();
	}
	return std::accumulate(ordered.begin(), ordered.end(), uint64_t(by_name.size()),
			       [&](uint64_t a, const auto &kv) { return mix(a + kv.second); }) +
	       Expr<N>::make(g, 9)->eval();
}

static uint64_t parse(Rng &g)
{
	static const std::regex re(R"((\w+) /api/v(\d)/(\w+) (\d+\.\d+)ms)");
	uint64_t n = 0;
	for (int i = 0; i < 200; i++) {
		std::ostringstream os;
		os << "GET /api/v" << g() % 3 << "/item" << g() % 99 << ' ' << (g() % 9999) / 7.0
		   << "ms";
		std::smatch m;
		const std::string s = os.str();
		if (std::regex_search(s, m, re))
			n += m[3].length();
	}
	return n;
}

template <int... I> auto stages(std::integer_sequence<int, I...>)
{
	return std::vector<std::function<uint64_t(Rng &)>>{ stage<I>..., parse, parse, parse,
							    parse };
}

int main(int argc, char **argv)
{
	const double seconds = argc > 1 ? atof(argv[1]) : 1;
	const int threads = argc > 2 ? atoi(argv[2]) : 4;
	const auto work = stages(std::make_integer_sequence<int, STAGES>{});
	std::vector<std::thread> pool;
	for (int t = 0; t < threads; t++)
		pool.emplace_back([&, t] {
			Rng g(t + 1);
			while (double(std::clock()) / CLOCKS_PER_SEC < seconds)
				for (const auto &f : work)
					sink += f(g);
		});
	for (auto &t : pool)
		t.join();
}

// Works in two goroutines, through inlined functions, and keeps the collector busy.
package main

var sink []uint64

func mix(value uint64) uint64 {
	return value*31 ^ value>>7
}

func mixTwice(value uint64) uint64 {
	return mix(mix(value) + 1)
}

//go:noinline
func descend(depth int, value uint64) uint64 {
	if depth > 0 {
		return descend(depth-1, value) + 1
	}
	for i := 0; i < 2000; i++ {
		value = mixTwice(value)
	}
	return value
}

//go:noinline
func work(done chan<- bool) {
	for i := 0; i < 30000; i++ {
		block := make([]uint64, 500)
		sink = append(block, descend(2, uint64(i)))
	}
	done <- true
}

func main() {
	done := make(chan bool, 2)
	go work(done)
	work(done)
	<-done
	<-done
}

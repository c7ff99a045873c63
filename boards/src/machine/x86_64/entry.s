# Three ways in: PVH in 32-bit mode, UEFI in 64-bit mode, and the trampoline for other cores in 16-bit mode.
.pushsection .text.entry, "ax"
.globl kernel_start, kernel_header
kernel_start:
    ud2

    .org {HEADER_OFFSET}
kernel_header:
    .long kernel_code_end - kernel_start, kernel_end - kernel_start
    .long pvh_entry - kernel_start, uefi_entry - kernel_start
    .org {HEADER_OFFSET} + {HEADER_BYTES}

# Enters 64-bit mode with the page tables at eax, from 16 or 32-bit mode.
.macro enable_long_mode
    mov %eax, %cr3
    mov $0x20, %eax                     # CR4.PAE
    mov %eax, %cr4
    mov $0xc0000080, %ecx
    rdmsr
    or $0x900, %eax                     # EFER.LME and NXE
    wrmsr
    mov $0x80010033, %eax               # paging, write protection, caches on, a real FPU
    mov %eax, %cr0
.endm

# PVH loads us at the link address; ebx points to the start info.
.code32
pvh_entry:
    cli
    cld
    mov ${LINK_ADDRESS}, %esi

    # The first 4 GiB one to one, until the real tables are built: a root, a level of four, and 2,048 large pages.
    lea ({EARLY_TABLES} - kernel_start)(%esi), %ebp
    mov %ebp, %edi
    xor %eax, %eax
    mov $2048, %ecx
    rep stosl
    lea 0x1003(%ebp), %eax
    mov %eax, (%ebp)
1:  add $0x1000, %eax
    mov %eax, 0x1000(%ebp, %ecx, 8)
    inc %ecx
    cmp $4, %ecx
    jb 1b
    mov $0x83, %eax
1:  mov %eax, (%edi)
    movl $0, 4(%edi)
    add $8, %edi
    add $0x200000, %eax
    jnc 1b

    mov %ebp, %eax
    enable_long_mode
    lgdt (pvh_gdt_pointer - kernel_start)(%esi)
    ljmp $8, $({LINK_ADDRESS} + pvh_64 - kernel_start)
pvh_gdt_pointer:
    .word 15
    .long {LINK_ADDRESS} + trampoline_gdt - kernel_start

.code64
pvh_64:
    mov %ebx, %edi
    lea {pvh_main}(%rip), %rbx
    jmp first_core

# The firmware calls this with the image handle in rcx and the system table in rdx. It never returns.
uefi_entry:
    mov %rcx, %rdi
    mov %rdx, %rsi
    lea {uefi_main}(%rip), %rbx

# Relocates, clears .bss, and calls rbx with rdi and rsi.
first_core:
    # Packed relative relocations: an even word is a place, and an odd one is a bitmap of the 63 places that follow.
    lea (kernel_start - {LINK_ADDRESS})(%rip), %rax
    lea kernel_relocations(%rip), %rcx
    lea kernel_relocations_end(%rip), %rdx
    jmp 4f
1:  mov (%rcx), %r8
    add $8, %rcx
    test $1, %r8
    jnz 2f
    add %rax, (%r8, %rax)
    lea (%r8, %rax), %r9                # the place before the next bitmap's first
    jmp 4f
2:  mov %r9, %r10
    add $63 * 8, %r9
3:  add $8, %r10
    shr %r8
    jz 4f
    test $1, %r8
    jz 3b
    add %rax, (%r10)
    jmp 3b
4:  cmp %rdx, %rcx
    jb 1b

    lea kernel_bss(%rip), %rcx
    lea kernel_bss_end(%rip), %rdx
1:  movq $0, (%rcx)
    add $8, %rcx
    cmp %rdx, %rcx
    jb 1b

    lea ({FIRST_STACK} + {FIRST_STACK_BYTES})(%rip), %rsp
call_rust:
    mov %cr4, %rax
    or $0x600, %rax                     # SSE, which compiled code uses anywhere
    mov %rax, %cr4
    mov %cr0, %rax
    and $~0xc, %rax
    or $0x10002, %rax
    mov %rax, %cr0
    xor %ebp, %ebp
    call *%rbx

.globl other_core_entry
other_core_entry:
    mov $1, %edi
    lock xadd %edi, {NEXT_CORE}(%rip)
    cmp ${MAX_CORES}, %edi
    jae 1f
    imul ${OTHER_STACK_BYTES}, %rdi, %rsp
    add {OTHER_STACKS}(%rip), %rsp
    lea {other_core}(%rip), %rbx
    jmp call_rust
1:  hlt
    jmp 1b

# Copied to a page below 1 MiB, whose next page holds a copy of the root page table.
.globl trampoline, trampoline_end
.balign 16
.code16
trampoline:
    cli
    cld
    mov %cs, %ax
    mov %ax, %ds
    movzwl %ax, %ebx
    shl $4, %ebx
    lea (trampoline_gdt - trampoline)(%ebx), %eax
    mov %eax, (trampoline_gdt_pointer + 2 - trampoline)
    lea (trampoline_64 - trampoline)(%ebx), %eax
    mov %eax, (trampoline_far_pointer - trampoline)
    lgdtl (trampoline_gdt_pointer - trampoline)
    lea 0x1000(%ebx), %eax
    enable_long_mode
    ljmpl *(trampoline_far_pointer - trampoline)
.code64
trampoline_64:
    jmp *(trampoline_end - 8)(%rip)
.balign 8
trampoline_gdt:
    .quad 0, 0x00af9b000000ffff
trampoline_far_pointer:
    .long 0
    .word 8
trampoline_gdt_pointer:
    .word 15
    .long 0
    .balign 8
    .quad 0                             # the address of other_core_entry
trampoline_end:

# One 16-byte entry for each exception. It runs on the trap stack and never returns.
.globl exception_entries, interrupt_entry
.balign 16
exception_entries:
.set vector, 0
.rept 32
    mov $vector, %edi
    jmp exception
    .balign 16
    .set vector, vector + 1
.endr
exception:
    # The frame is five words, or six with an error code, from a 16-byte boundary.
    test $8, %rsp
    jz 1f
    push $0
1:  mov (%rsp), %rsi
    mov 8(%rsp), %rdx
    cld
    call {trap}

# An interrupt only ends a hlt.
interrupt_entry:
    iretq
.popsection

/* One layout for every kernel. LINK_ADDRESS comes from the board descriptions. */
ENTRY(kernel_start)

SECTIONS {
    . = LINK_ADDRESS;
    .text : { KEEP(*(.text.entry)) *(.text .text.*) }

    . = ALIGN(4096);
    kernel_code_end = .;
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .rela.dyn : { *(.rela .rela.*) }
    ASSERT(SIZEOF(.rela.dyn) == 0, "the entry code applies only packed relocations")
    .relr.dyn : ALIGN(8) {
        kernel_relocations = .;
        *(.relr.dyn)
        kernel_relocations_end = .;
    }
    /* Written only by the entry code, before paging. */
    .data.rel.ro : { *(.data.rel.ro .data.rel.ro.* .got .got.*) }
    .dynamic : { *(.dynamic) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }

    . = ALIGN(4096);
    kernel_data = .;
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss (NOLOAD) : ALIGN(16) {
        kernel_bss = .;
        *(.bss .bss.* .sbss .sbss.*)
        . = ALIGN(16);
        kernel_bss_end = .;
    }

    /* Not cleared at boot, which would cost launch time. */
    .uninit (NOLOAD) : ALIGN(4096) {
        *(.uninit .uninit.*)
        . = ALIGN(4096);
    }
    kernel_end = .;

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr .interp .hash .gnu.hash .comment .note .note.*) }
}

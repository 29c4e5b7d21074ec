//! The emulated board. On a real one, this file becomes the HAL's timer, ADC and flash.

use core::sync::atomic::{AtomicU32, Ordering};

use cortex_m::peripheral::syst::SystClkSource;
use defmt_semihosting as _;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;
use embedded_storage_async::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use microbayes::Pcg32;
use microbayes::distribution::{Draw, Normal};
use semihosting::fs::File;
use semihosting::io::{Read, Write};

pub struct Reading {
    /// Counts up from the device's first day.
    pub number: u32,
    pub counts: f32,
    /// What a reference thermometer read, in degrees.
    pub reference: f32,
}

/// The readings, and `None` when the emulation is to end.
pub static READINGS: Channel<CriticalSectionRawMutex, Option<Reading>, 8> = Channel::new();
static NEXT: AtomicU32 = AtomicU32::new(0);

/// Has the timer deliver readings, from number `first` on, as a sensor with its own log can.
pub fn start_sensor(first: u32) {
    NEXT.store(first, Ordering::Relaxed);
    let mut timer = cortex_m::Peripherals::take().expect("started once").SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(2500);
    timer.clear_current();
    timer.enable_counter();
    timer.enable_interrupt();
}

#[cortex_m_rt::exception]
fn SysTick() {
    let number = NEXT.load(Ordering::Relaxed);
    // While the channel is full the reading waits in the sensor.
    if READINGS.try_send(simulated(number)).is_ok() {
        NEXT.store(number + 1, Ordering::Relaxed);
    }
}

/// A sensor that is knocked at reading 350, and reads a degree off from then on. The reference gives an
/// error code at reading 120.
fn simulated(number: u32) -> Option<Reading> {
    let mut rng = Pcg32::new(number.into(), 1);
    let counts: f32 = Normal::new(1400.0, 200.0).ok()?.draw(&mut rng);
    let degrees = if number < 350 { -42.0 } else { -41.0 } + 0.052 * counts;
    let reference =
        if number == 120 { 655.35 } else { Normal::new(degrees, 0.2).ok()?.draw(&mut rng) };
    (number < 750).then_some(Reading { number, counts, reference })
}

pub fn power_off() -> ! {
    semihosting::process::exit(0)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    defmt::println!("panic {}", defmt::Display2Format(info));
    semihosting::process::exit(1)
}

/// Small, so that saves soon have to erase a page.
const PAGE: usize = 1600;

/// NOR flash, which QEMU's board lacks. Each byte that changes is added to a file on the host, with
/// its address, so cutting that file short is cutting the power at that byte.
pub struct Flash {
    bytes: [u8; Self::PAGES * PAGE],
    journal: File,
}

impl Flash {
    pub const PAGES: usize = 3;

    pub fn new() -> Self {
        let mut history = [0; 3 * 1024];
        let mut bytes = [0xff; _];
        if let Ok(mut file) = File::open(c"flash.journal") {
            while let Ok(length @ 1..) = file.read(&mut history) {
                for &[low, high, byte] in history[..length].as_chunks().0 {
                    bytes[usize::from(u16::from_le_bytes([low, high]))] = byte;
                }
            }
        }
        let journal = File::options().write(true).create(true).append(true).open(c"flash.journal");
        Self { bytes, journal: journal.expect("the host's folder can be written") }
    }

    fn set(&mut self, address: usize, change: impl Fn(u8) -> u8) -> Result<(), NorFlashErrorKind> {
        let byte = self.bytes.get_mut(address).ok_or(NorFlashErrorKind::OutOfBounds)?;
        if change(*byte) != *byte {
            *byte = change(*byte);
            let [low, high, ..] = address.to_le_bytes();
            self.journal.write_all(&[low, high, *byte]).map_err(|_| NorFlashErrorKind::Other)?;
        }
        Ok(())
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    async fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        let stored = self.bytes.get(offset as usize..offset as usize + bytes.len());
        bytes.copy_from_slice(stored.ok_or(NorFlashErrorKind::OutOfBounds)?);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = PAGE;

    async fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        (from..to).try_for_each(|address| self.set(address as usize, |_| 0xff))
    }

    /// Writing can only clear bits.
    async fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        (offset as usize..).zip(bytes).try_for_each(|(at, &new)| self.set(at, |old| old & new))
    }
}

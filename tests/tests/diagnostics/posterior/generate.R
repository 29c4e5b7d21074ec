# Writes draws.txt and expected.csv from R's posterior package. Run it in this folder:
#   Rscript generate.R
suppressPackageStartupMessages(library(posterior))
set.seed(2021)

autoregressive <- function(draws, chains, coefficient, noise = rnorm) {
  one_chain <- function(chain) stats::filter(noise(draws), coefficient, method = "recursive")
  sapply(seq_len(chains), function(chain) as.numeric(one_chain(chain)))
}

with_last_chain <- function(x, change) {
  x[, ncol(x)] <- change(x[, ncol(x)])
  x
}

with_rejections <- function(x) {
  apply(x, 2, function(chain) chain[cummax(seq_along(chain) * c(1, runif(length(chain) - 1) < 0.3))])
}

stored <- list(
  even = autoregressive(100, 4, 0.3),
  odd = autoregressive(101, 3, 0.6),
  short = autoregressive(13, 4, 0.5),
  one_even_chain = autoregressive(200, 1, 0.5),
  one_odd_chain = autoregressive(151, 1, 0.8),
  counts = matrix(rpois(404, 3), ncol = 4),
  rounded = round(autoregressive(100, 4, 0.7)),
  repeated = with_rejections(autoregressive(121, 3, 0)),
  cauchy = autoregressive(100, 4, 0.2, rcauchy),
  log_normal = exp(3 * autoregressive(75, 4, 0.4)),
  antithetic = autoregressive(100, 4, -0.35),
  capped = autoregressive(100, 4, -0.85),
  stuck = with_last_chain(autoregressive(100, 4, 0.3), function(chain) 0 * chain + 0.25),
  shifted = with_last_chain(autoregressive(100, 4, 0.3), function(chain) chain + 2),
  wider = with_last_chain(autoregressive(100, 4, 0.3), function(chain) chain * 4),
  drifting = autoregressive(120, 2, 0.3) + seq(0, 3, length.out = 120)
)

# The draws are read back from their text, so that R and the test start from the same bits.
as_text <- function(chain) paste(sprintf("%.5g", chain), collapse = " ")
writeLines(unlist(Map(function(name, x) paste(name, apply(x, 2, as_text)), names(stored), stored)), "draws.txt")
stored <- lapply(stored, function(x) matrix(as.numeric(sprintf("%.5g", x)), nrow(x)))

# Chains too long to store come from arithmetic that the test repeats exactly.
computed <- function(draws, chains, coefficient, shift) {
  state <- 1
  x <- matrix(0, draws, chains)
  for (chain in seq_len(chains)) {
    value <- 0
    for (draw in seq_len(draws)) {
      state <- (state * 48271) %% 2147483647
      value <- coefficient * value + (state / 2147483647 - 0.5)
      x[draw, chain] <- value + shift * chain
    }
  }
  x
}

cases <- c(stored, list(
  long = computed(20000, 4, 0.9, 0),
  sticky = computed(30001, 3, 0.999, 0),
  unmixed = computed(60000, 2, 0.5, 0.125)
))

statistics <- function(x) {
  suppressWarnings(c(
    mean = mean(x), sd = sd(as.vector(x)), quantile2(x, c(0.05, 0.5, 0.95)), rhat = rhat(x),
    ess_bulk = ess_bulk(x), ess_tail = ess_tail(x), ess_mean = ess_mean(x),
    ess_quantile(x, c(0.25, 0.5)), mcse_mean = mcse_mean(x), mcse_sd = mcse_sd(x),
    mcse_quantile(x, c(0.05, 0.5, 0.95)),
    lag_5 = stats::acf(x[, 1], lag.max = 5, plot = FALSE)$acf[6]
  ))
}

values <- t(sapply(cases, statistics))
table <- data.frame(case = rownames(values), array(sprintf("%.14g", values), dim(values), dimnames(values)))
write.csv(table, "expected.csv", row.names = FALSE, quote = FALSE)

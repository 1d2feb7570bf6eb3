package io.github.sparkhf.errors

/** The call cannot work as it is written: a wrong name, option, type or combination. */
class UsageException private[errors] (code: String, message: String, cause: Throwable = null)
    extends HuggingFaceException(code, message, cause)

/** The login is missing, or it may not do this. */
class AccessException private[errors] (code: String, message: String, cause: Throwable = null)
    extends HuggingFaceException(code, message, cause)

/** A file, a card or a value is damaged, or does not fit its type. */
class DataException private[errors] (code: String, message: String, cause: Throwable = null)
    extends HuggingFaceException(code, message, cause)

/** Another writer changed the dataset, or it already holds what this write would create. */
class ConflictException private[errors] (code: String, message: String, cause: Throwable = null)
    extends HuggingFaceException(code, message, cause)

/** The Hub or another store could not be reached, or kept failing. The same call may work later. */
class UnavailableException private[errors] (code: String, message: String, cause: Throwable = null)
    extends HuggingFaceException(code, message, cause)

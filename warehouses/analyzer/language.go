package analyzer

import (
	"sync"

	gsql "github.com/goccy/go-googlesql"
)

// features are those parts of GoogleSQL that BigQuery's manual documents. The
// analyzer knows many more, which BigQuery refuses: comparing JSON, for one.
var features = []gsql.LanguageFeature{
	gsql.LanguageFeatureFeatureAdditionalStringFunctions,
	gsql.LanguageFeatureFeatureAllowDashesInTableName,
	gsql.LanguageFeatureFeatureAllowRegexpExtractOptionals,
	gsql.LanguageFeatureFeatureAnalyticFunctions,
	gsql.LanguageFeatureFeatureAnnotationFramework,
	gsql.LanguageFeatureFeatureBignumericType,
	gsql.LanguageFeatureFeatureCivilTime,
	gsql.LanguageFeatureFeatureCollationSupport,
	gsql.LanguageFeatureFeatureCreateTableClusterBy,
	gsql.LanguageFeatureFeatureCreateTablePartitionBy,
	gsql.LanguageFeatureFeatureDateArithmetics,
	gsql.LanguageFeatureFeatureDateTimeConstructors,
	gsql.LanguageFeatureFeatureDecimalAlias,
	gsql.LanguageFeatureFeatureExtendedDateTimeSignatures,
	gsql.LanguageFeatureFeatureIsDistinct,
	gsql.LanguageFeatureFeatureJsonArrayFunctions,
	gsql.LanguageFeatureFeatureJsonKeysFunction,
	gsql.LanguageFeatureFeatureJsonType,
	gsql.LanguageFeatureFeatureJsonValueExtractionFunctions,
	gsql.LanguageFeatureFeatureLimitInAggregate,
	gsql.LanguageFeatureFeatureNamedArguments,
	gsql.LanguageFeatureFeatureNullHandlingModifierInAggregate,
	gsql.LanguageFeatureFeatureNullHandlingModifierInAnalytic,
	gsql.LanguageFeatureFeatureNullsFirstLastInOrderBy,
	gsql.LanguageFeatureFeatureNumericType,
	gsql.LanguageFeatureFeatureOmitInsertColumnList,
	gsql.LanguageFeatureFeatureOrderByInAggregate,
	gsql.LanguageFeatureFeatureQualify,
	gsql.LanguageFeatureFeatureSafeFunctionCall,
	gsql.LanguageFeatureFeatureSelectStarExceptReplace,
	gsql.LanguageFeatureFeatureWithOnSubquery,
}

// language is what every statement is analyzed with.
type language struct {
	options  *gsql.AnalyzerOptions
	parser   *gsql.ParserOptions
	types    *gsql.TypeFactory
	builtins *gsql.SimpleCatalog
}

// engine guards GoogleSQL, which has one memory for the whole process.
var engine sync.Mutex

var bigQuery = sync.OnceValue(func() *language {
	check(gsql.Init())
	dialect := must(gsql.NewLanguageOptions())
	for _, feature := range features {
		check(dialect.EnableLanguageFeature(feature))
	}
	check(dialect.SetProductMode(gsql.ProductModeProductExternal))
	check(dialect.SetSupportsAllStatementKinds())
	check(dialect.EnableReservableKeyword("QUALIFY", true))

	l := &language{options: must(gsql.NewAnalyzerOptions2()), types: must(gsql.NewTypeFactory())}
	check(l.options.SetLanguage(dialect))
	check(l.options.SetErrorMessageMode(readableErrors.Mode))
	check(l.options.SetErrorMessageStability(readableErrors.Stability))
	l.parser = must(l.options.GetParserOptions())
	l.builtins = must(gsql.NewSimpleCatalog("builtins", l.types))
	check(l.builtins.AddBuiltinFunctionsAndTypes(&gsql.BuiltinFunctionOptions{LanguageOptions: dialect}))
	return l
})

var readableErrors = &gsql.ErrorMessageOptions{
	Mode:      gsql.ErrorMessageModeErrorMessageMultiLineWithCaret,
	Stability: gsql.ErrorMessageStabilityProduction,
}

// Every accessor of GoogleSQL's trees returns an error. Inside this package
// errors travel as a failure panic, which Analyze turns back into an error.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
